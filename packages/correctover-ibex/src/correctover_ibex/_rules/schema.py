"""Schema: does the output meet a JSON Schema or a pydantic model?"""

from correctover_ibex._model.rule import Rule

RULES = [
    NOT_DATA := Rule("schema.not_json", "A schema applies and the output is not JSON."),
    MISSING := Rule("schema.missing_field", "A required field is missing."),
    UNEXPECTED := Rule("schema.unexpected_field", "There is a field that the schema forbids."),
    WRONG_TYPE := Rule("schema.wrong_type", "A value has the wrong type."),
    NOT_A_CHOICE := Rule("schema.not_a_choice", "A value is not one of those allowed."),
    OUT_OF_RANGE := Rule("schema.out_of_range", "A number is out of range or off its step."),
    WRONG_SIZE := Rule("schema.wrong_size", "A text, list or object is too short or too long."),
    WRONG_SPELLING := Rule("schema.wrong_spelling", "A text does not fit its pattern or format."),
    REPEATED_ITEM := Rule("schema.repeated_item", "A list of unique items has one twice."),
    NO_VARIANT := Rule("schema.no_variant", "A value does not fit exactly the allowed variants."),
    VIOLATION := Rule("schema.violation", "A value breaks another constraint or a validator."),
    NOT_APPLIED := Rule(
        "schema.not_applied", "The tool declares an `outputSchema` that cannot be used.", "warn"
    ),
]
