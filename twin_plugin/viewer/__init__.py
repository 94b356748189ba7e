"""The 3D view: its data, and the server behind `cracktwin view`. The page's own source is in `page/`."""
