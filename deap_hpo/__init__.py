"""Find good Keras networks by evolution."""
