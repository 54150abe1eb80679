# These override the Secrets' tercet.yaml. A pod reads them when it starts.
apiVersion: v1
kind: ConfigMap
metadata:
  name: tercet
data:
  # The founders, which every process dials first. Further replicas introduce themselves.
  TERCET_NODES: |
    - name: tercet-a-0
      zone: a
      address: tercet-a-0.tercet-storage:9344
      http_address: tercet-a-0.tercet-storage:9384
    - name: tercet-b-0
      zone: b
      address: tercet-b-0.tercet-storage:9344
      http_address: tercet-b-0.tercet-storage:9384
    - name: tercet-c-0
      zone: c
      address: tercet-c-0.tercet-storage:9344
      http_address: tercet-c-0.tercet-storage:9384
