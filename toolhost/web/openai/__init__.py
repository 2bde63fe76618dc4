"""Personas as the models of an OpenAI-style chat API."""
