# A build that runs inside Kubernetes. It needs the Dask operator, and these:
#   kubectl create secret generic storage --from-env-file=storage.env
#   kubectl create configmap framesift --from-file=kubernetes.toml
apiVersion: v1
kind: ServiceAccount
metadata: {name: framesift}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: framesift}
rules:
  - {apiGroups: [kubernetes.dask.org], resources: [daskclusters], verbs: [create, delete]}
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
  - {apiGroups: [""], resources: [pods, services], verbs: [get, list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: framesift}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: framesift}
subjects: [{kind: ServiceAccount, name: framesift}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: framesift-build}
spec:
  backoffLimit: 3 # a new attempt resumes the build
  template:
    spec:
      serviceAccountName: framesift
      restartPolicy: Never
      containers:
        - name: driver
          image: registry.example/framesift:0.1.0
          command: [framesift, build, "s3://archive/photos", --out, "s3://archive/photos.idx"]
          args: [--cluster, /etc/framesift/kubernetes.toml]
          envFrom: [{secretRef: {name: storage}}]
          resources: {requests: {cpu: "1", memory: 2Gi}}
          volumeMounts: [{name: cluster, mountPath: /etc/framesift}]
      volumes: [{name: cluster, configMap: {name: framesift}}]
