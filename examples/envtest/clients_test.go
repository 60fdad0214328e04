package greeter

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applyappsv1 "k8s.io/client-go/applyconfigurations/apps/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	applymetav1 "k8s.io/client-go/applyconfigurations/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// A suite that was written for envtest needs no change, because `edgeplane test` sets USE_EXISTING_CLUSTER.
func TestUnchangedSuite(t *testing.T) {
	env := &envtest.Environment{CRDDirectoryPaths: []string{"config/crd.yaml"}}
	config, err := env.Start()
	must(t, err)
	defer env.Stop()
	c, err := client.New(config, client.Options{})
	must(t, err)
	must(t, c.Create(t.Context(), &Greeting{ObjectMeta: metav1.ObjectMeta{Namespace: "default", GenerateName: "a-"}}))
}

func TestAppliedDeploymentBecomesAvailable(t *testing.T) {
	t.Parallel()
	deployments := kubernetes.NewForConfigOrDie(newTenant(t, "--nodes", "1")).AppsV1().Deployments("default")
	labels := map[string]string{"app": "web"}
	pod := applycorev1.PodSpec().WithContainers(applycorev1.Container().WithName("main").WithImage("app"))
	spec := applyappsv1.DeploymentSpec().WithReplicas(2).
		WithSelector(applymetav1.LabelSelector().WithMatchLabels(labels)).
		WithTemplate(applycorev1.PodTemplateSpec().WithLabels(labels).WithSpec(pod))
	apply := func(manager string) (*appsv1.Deployment, error) {
		web := applyappsv1.Deployment("web", "default").WithSpec(spec)
		return deployments.Apply(t.Context(), web, metav1.ApplyOptions{FieldManager: manager})
	}
	_, err := apply("first")
	must(t, err)
	eventually(t, "both pods are available", func() bool {
		web, err := deployments.Get(t.Context(), "web", metav1.GetOptions{})
		return err == nil && web.Status.AvailableReplicas == 2
	})
	spec.WithReplicas(3)
	if _, err := apply("second"); !apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict) {
		t.Errorf("expected a conflict over the replicas, got %v", err)
	}
}

func TestMetadataComesInPages(t *testing.T) {
	config, c := start(t, &envtest.Environment{})
	for i := range 3 {
		must(t, c.Create(t.Context(), &corev1.Secret{ObjectMeta: named(fmt.Sprint(i))}))
	}
	secrets := metadata.NewForConfigOrDie(config).Resource(corev1.SchemeGroupVersion.WithResource("secrets"))
	first, err := secrets.List(t.Context(), metav1.ListOptions{Limit: 2})
	must(t, err)
	second, err := secrets.List(t.Context(), metav1.ListOptions{Limit: 2, Continue: first.Continue})
	must(t, err)
	if len(first.Items) != 2 || len(second.Items) != 1 || second.Items[0].Name != "2" {
		t.Errorf("the pages are %v and %v", first.Items, second.Items)
	}
}
