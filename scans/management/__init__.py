# The demo runs only in a throw-away data folder, whose name begins like this.
DEMO_PREFIX = "bankocr-demo-"
