signature: # X-Signature: t=1793693707,v1=5257a869…
  header: X-Signature
  separator: ","
  prefix: v1=
  signed: "{timestamp}.{body}"
  timestamp: { header: X-Signature, prefix: t=, unit: s }
