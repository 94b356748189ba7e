"""The JSON Schema of `inspection.json`. `python -m schemas.publishing` prints it."""

import json

from pydantic.json_schema import GenerateJsonSchema

from schemas.inspection import Inspection


def inspection_schema() -> str:
    return json.dumps({"$schema": GenerateJsonSchema.schema_dialect, **Inspection.model_json_schema()}, indent=2)


if __name__ == "__main__":
    print(inspection_schema())
