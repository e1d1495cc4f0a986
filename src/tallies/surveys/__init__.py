"""The many questions of a survey, answered on one scale."""
