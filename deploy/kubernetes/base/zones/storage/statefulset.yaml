# One zone's storage nodes. There is no "replicas", so that applying this never undoes a scale-up.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: tercet
spec:
  serviceName: tercet-storage
  podManagementPolicy: Parallel
  minReadySeconds: 3
  selector:
    matchLabels: {app.kubernetes.io/component: storage}
  template:
    metadata:
      labels: {app.kubernetes.io/component: storage}
    spec:
      containers:
        - name: tercet
          image: tercet
          imagePullPolicy: IfNotPresent
          command: [tercet-storage]
          args:
            - --config=/etc/tercet/tercet.yaml
            - --name=$(POD)
            - --zone=$(ZONE)
            - --dir=/data/node
            # Peers first find a pod by name. Once told its address, they need not wait for DNS caches.
            - --address=$(POD_IP):9344
            - --http-address=0.0.0.0:9384
          env:
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: ZONE, valueFrom: {fieldRef: {fieldPath: "metadata.labels['zone']"}}}
          ports:
            - {name: nodes, containerPort: 9344}
            - {name: health, containerPort: 9384}
          # After a crash the store is recovered before the port opens.
          startupProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 1
            failureThreshold: 900
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 2
            timeoutSeconds: 2
          # No limit on CPU, since a throttled leader misses heartbeats.
          resources:
            requests: {cpu: "1", memory: 4Gi}
            limits: {memory: 4Gi}
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: config
          secret: {secretName: tercet-storage, defaultMode: 0440}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
