version: "3.1"
nlu:
- intent: fly
  examples: |
    - fly from [Lyon]{"entity": "city", "role": "from"} to [NYC]{"entity": "city", "role": "to", "value": "New York"}
    - a flight to [Oslo]{"entity": "city", "role": "to"} please
    # Comments are no examples.
    - I leave from [Rome]{"entity": "city", "role": "from"} today
    - a seat in [biz](cabin:business) to [Lyon]{"entity": "city", "role": "to"}
- intent: track
  metadata:
    owner: desk
  examples:
  - text: |
      where is booking [AB-0123](code) now
    metadata:
      sentiment: neutral
  - text: look up [XY-9876](code)
  - text: where is my booking
- intent: eat
  examples: |
    - one [thé vert]{"entity": "drink", "group": 1} and one [coffee]{"entity": "drink", "group": "2"}
    - what's to drink [noise]?
- synonym: Saint Petersburg
  examples: |
    - piter
- lookup: city
  examples: |
    - Saint Petersburg
    - Ouagadougou
    - Oslo
- regex: code
  examples: |
    - \b[A-Z]{2}-\d{4}\b
