"""Which files make which views, their labels, and their match to a saved model."""
