name: Plain
description: Has no typed skill.
version: 1.0.0
skills:
  - {id: chat, timeoutSeconds: 60}
  - {id: talk, timeoutSeconds: 90}
