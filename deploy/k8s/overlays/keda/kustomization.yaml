# The bundled overlay, with each kind of worker scaled by its backlog.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: foray
resources: [../bundled]
components: [../../components/keda]
