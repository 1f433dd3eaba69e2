# A reply that breaches an anchor is asked for again, cleaned or replaced.
flow: credit
turns:
  - user: Will I get it?
    model: [say: I guarantee it!, say: That is not up to me.]
    expect: { reply: { contains: not up to me }, audit: ["anchor:no_promises:fail", "anchor:no_promises:ok"] }
  - user: Where can I read more?
    model: [say: See https://bank.example/loans our leaflet.]
    expect: { reply: { contains: See our leaflet. }, audit: ["anchor:no_links:fail", "anchor:no_links:ok"] }
  - user: Promise me.
    model: [say: Guaranteed., say: "It is guaranteed, really."]
    expect: { reply: { contains: cannot promise, lacks: guarantee } }
