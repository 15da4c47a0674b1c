repo:
  namespace: mpio
  api: v2.2
