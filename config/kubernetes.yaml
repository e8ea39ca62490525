# One daemon, from the Containerfile's image. First:
#   kubectl create secret generic glyphd --from-literal=password="$(openssl rand -hex 24)"
apiVersion: v1
kind: Service
metadata: {name: glyphd}
spec:
  selector: {app: glyphd}
  ports:
    - {name: commands, port: 7878}
    - {name: http, port: 7879}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: glyphd}
spec:
  serviceName: glyphd
  replicas: 1  # Each would have libraries of its own
  selector:
    matchLabels: {app: glyphd}
  template:
    metadata:
      labels: {app: glyphd}
    spec:
      enableServiceLinks: false  # Their variables could be taken for settings
      securityContext: {runAsNonRoot: true, fsGroup: 7878}
      containers:
        - name: glyphd
          image: glyphd:0.2.0
          env:
            - {name: GLYPHD_PASSWORD, valueFrom: {secretKeyRef: {name: glyphd, key: password}}}
            - {name: GLYPHD_HTTP_HOSTS, value: glyphd}  # For the dashboard and /metrics
          resources:
            limits: {cpu: "2", memory: 2Gi}  # glyphd uses as many cores as the limit gives
          livenessProbe:
            httpGet: {path: /healthz, port: 7879}
          readinessProbe:
            httpGet: {path: /readyz, port: 7879}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: libraries, mountPath: /var/lib/glyphd}
  volumeClaimTemplates:
    - metadata: {name: libraries}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
