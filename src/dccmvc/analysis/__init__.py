"""Questions put to a fitted model. Each function takes the model and samples matched to it."""
