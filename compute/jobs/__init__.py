"""Running slow steps in worker processes, on this machine or on several."""
