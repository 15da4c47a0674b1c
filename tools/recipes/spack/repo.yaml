repo:
  namespace: mpio
