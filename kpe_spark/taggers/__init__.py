"""Methods that tag each token, one to a module, and the training and decoding that they share."""
