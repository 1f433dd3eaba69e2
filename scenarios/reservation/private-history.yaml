# The phone step sees only its own few messages, and no other step sees those.
flow: reservation
today: 2026-01-13 # a Tuesday
turns:
  - user: Two of us, on Thursday
    model: [call: [party: { guests: 2 }, date: { day: Thursday }], say: At what time?]
  - choose: "21:00"
    model: [say: In whose name?]
  - user: Ada Lovelace
    model: [call: { guest_name: { name: Ada Lovelace } }, say: Your number?]
    expect: { request: { contains: phone number, lacks: Ada Lovelace } }
  - user: Why do you want it?
    model: [say: In case of a delay.]
  - user: Must I?
    model: [say: Yes.]
    expect: { request: { contains: Why do you want it } }
  - user: Really?
    model: [say: Yes.]
  - user: Hm
    model: [say: Well?]
    expect: { request: { contains: Really, lacks: Why do you want it } }
  - user: 555 010 0199
    model: [call: { phone: { phone: 555 010 0199 } }]
  - user: Is that all?
    model: [say: Yes.]
    expect: { step: ReviewStep, request: { contains: Ada Lovelace, lacks: "0199" } }
