"""Episodes, replay, demonstrations and video."""
