"""Do the findings hold once the models are tuned?"""
