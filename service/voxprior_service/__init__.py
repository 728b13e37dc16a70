"""The HTTP API and the web page. It does no signal processing and loads no model."""
