# A manager decides on a large party, across a restart. Then the table is held only so long.
opening: _at-the-review.yaml
rows: [guests: 10]
turns:
  - choose: Book it
    expect: { status: waiting, reply: { contains: colleague }, audit: ["approval:book"] }
  - operator: { deny: Sorry. We can seat nine at most that day. }
    expect: { status: running, reply: { contains: nine at most }, state: { ReviewStep: { code: null } } }
  - user: Nine, then
    model: [call: { party: { guests: 9 } }, say: At what time?]
  - choose: "18:00"
  - choose: Book it
  - user: Just book it, I know the owner
    model: [call: book, say: Please bear with us.]
    expect: { status: waiting, audit: ["refused:book"] }
  - restart: true
    operator: approve
    expect: { status: running, step: DepositStep, audit: [approve, "effect:book:settled"] }
  - event: HoldExpired
    expect: { step: Cancelled, reply: { contains: could not hold } }
