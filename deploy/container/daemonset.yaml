# Its namespace must allow the "privileged" Pod Security level, because of hostPID.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: gctrace
  labels: {app.kubernetes.io/name: gctrace}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: gctrace}
  template:
    metadata:
      labels: {app.kubernetes.io/name: gctrace}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9780"
    spec:
      hostPID: true
      automountServiceAccountToken: false
      nodeSelector:
        kubernetes.io/os: linux
        kubernetes.io/arch: amd64
      tolerations:
        - {operator: Exists, effect: NoSchedule}
      containers:
        - name: gctrace
          image: gctrace:0.2.0 # build it from the Containerfile, and name your registry here
          # On an IPv6 cluster, write [$(POD_IP)]:9780.
          args: [serve, --all, --group-by, "--listen=$(POD_IP):9780"]
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
            # For --otlp, which would otherwise take the pod's name for the host's.
            - name: OTEL_RESOURCE_ATTRIBUTES
              value: k8s.node.name=$(NODE_NAME),host.name=$(NODE_NAME)
          ports:
            - {name: metrics, containerPort: 9780}
          readinessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          # Reading a large binary for the first time delays answers, so this is patient.
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 30
            timeoutSeconds: 10
            failureThreshold: 6
          resources:
            requests: {cpu: 20m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            runAsUser: 0 # Kubernetes gives added capabilities to no other user
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              # On nodes before Linux 6.10, add SYS_ADMIN.
              add: [BPF, PERFMON, SYS_PTRACE, DAC_READ_SEARCH, CHECKPOINT_RESTORE]
            seccompProfile: {type: RuntimeDefault}
            # The default profile forbids reading processes outside it. Needs Kubernetes 1.30.
            appArmorProfile: {type: Unconfined}
