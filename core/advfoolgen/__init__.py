"""AdvFoolGen (Ding et al., 2020): a VAE-GAN that redraws a picture so that a classifier mistakes it."""
