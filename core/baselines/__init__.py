"""The five attacks that AdvFoolGen is compared with."""
