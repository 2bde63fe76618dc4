# yaml-language-server: $schema=../../.toolhost/tool.schema.json
name: Greet
# The model reads this to decide when to call the tool.
description: Greets a person by name. Use it when someone asks to be greeted.
summary: Greets a person
parameters:
  - name: name
    type: string
    description: The person's first name.
    required: true
