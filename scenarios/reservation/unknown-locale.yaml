# A locale that the flow does not have gets the default wording.
flow: reservation
today: 2026-01-13 # a Tuesday
locale: fr
turns:
  - expect: { reply: { contains: For how many people? } }
