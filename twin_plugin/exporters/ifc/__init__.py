"""Cracks in IFC: new entities spliced into the owner's file, or into a new one."""
