"""The parts of the HTML report: its words, its tables and its templates."""
