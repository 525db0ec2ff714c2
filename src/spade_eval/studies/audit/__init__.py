"""Which metrics can be fooled by recommenders that are made to cheat?"""
