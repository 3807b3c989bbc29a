"""What should I change? A policy fitted on earlier traffic, and tested on later."""
