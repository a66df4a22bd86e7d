"""Whether to believe a clustering: does it survive resampling, and has the data any clusters at all?"""
