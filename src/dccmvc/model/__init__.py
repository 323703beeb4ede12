"""The fitted model: how it is made, applied to rows and stored. The estimator is its front."""
