"""How much accuracy does re-ranking for SPADE cost?"""
