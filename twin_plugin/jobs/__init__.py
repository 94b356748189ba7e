"""The jobs behind the API. Each module brings in the heavy libraries that its job needs, and no others."""
