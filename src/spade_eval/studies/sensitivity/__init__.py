"""How far do results move with the choices that the definitions leave open?"""
