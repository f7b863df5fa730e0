# How the name of a throw-away data folder begins. The demo runs in no other.
DEMO_PREFIX = "bankocr-demo-"
