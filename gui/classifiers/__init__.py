"""The Classifiers page: pick one, bring one, or teach one."""
