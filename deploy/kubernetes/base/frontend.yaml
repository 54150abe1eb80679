apiVersion: apps/v1
kind: Deployment
metadata:
  name: tercet-frontend
spec:
  replicas: 3
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels: {app.kubernetes.io/component: frontend}
  template:
    metadata:
      labels: {app.kubernetes.io/component: frontend}
    spec:
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/component: frontend}
      containers:
        - name: tercet
          image: tercet
          imagePullPolicy: IfNotPresent
          command: [tercet-frontend]
          args:
            - --config=/etc/tercet/tercet.yaml
            - --name=$(POD)
            - --listen=0.0.0.0:9324
          ports:
            - {name: sqs, containerPort: 9324}
          livenessProbe:
            httpGet: {path: /healthz, port: sqs, scheme: HTTPS}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: sqs, scheme: HTTPS}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 5 # With no leader in reach it holds its calls, which outlast a short outage.
          # It serves on until the Service has stopped sending it connections.
          lifecycle:
            preStop:
              exec: {command: [sleep, "5"]}
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 2Gi}
      volumes:
        - name: config
          secret: {secretName: tercet, defaultMode: 0440}
