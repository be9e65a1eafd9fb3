---
type: intent
name: order
slots:
  - name: cups
    entity: snips/number
utterances:
  - make [cups](two) cups of [drink](tea) for [when:snips/datetime](this weekend)
  - I want [drink:beverage](coffee) at [when](breakfast)
  - "[cups] [drink] please"
---
type: intent
name: stop
utterances:
  - stop the machine
  - no
---
type: entity
name: beverage
values:
  - tea
  - [espresso, short black]
