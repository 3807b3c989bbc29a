"""What the report shows of triage."""

from cachelint.render.views.collapse import collapse_table as collapse_table
from cachelint.render.views.diversity import diversity_table as diversity_table
from cachelint.render.views.diversity_words import diversity_sentence as diversity_sentence
