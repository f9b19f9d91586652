sources:
  - name: raw
    tables:
      - name: flights
      - name: airports
