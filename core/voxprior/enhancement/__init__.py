"""The enhancers: the learned filter, paper M (Maina and Walsh, 2011), and paper N with a gain."""
