// Package greeter is a small operator on controller-runtime, with a controller and two webhooks.
package greeter

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	applymetav1 "k8s.io/client-go/applyconfigurations/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// AddController keeps a ConfigMap for each Greeting.
func AddController(manager ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(manager).
		For(&Greeting{}).
		Owns(&corev1.ConfigMap{}).
		Complete(reconcile.AsReconciler(manager.GetClient(), reconciler{manager.GetClient()}))
}

// AddWebhooks fills in and checks whom a Greeting is to.
func AddWebhooks(manager ctrl.Manager) error {
	return ctrl.NewWebhookManagedBy(manager, &Greeting{}).WithDefaulter(webhooks{}).WithValidator(webhooks{}).Complete()
}

type reconciler struct{ client.Client }

func (r reconciler) Reconcile(ctx context.Context, greeting *Greeting) (ctrl.Result, error) {
	if greeting.DeletionTimestamp != nil {
		return ctrl.Result{}, nil
	}
	owner := applymetav1.OwnerReference().WithAPIVersion(GroupVersion.String()).WithKind("Greeting").
		WithName(greeting.Name).WithUID(greeting.UID).WithController(true)
	text := applycorev1.ConfigMap(greeting.Name, greeting.Namespace).WithOwnerReferences(owner).
		WithData(map[string]string{"text": "Hello, " + greeting.Spec.To})
	if err := r.Apply(ctx, text, client.FieldOwner("greeter"), client.ForceOwnership); err != nil {
		return ctrl.Result{}, err
	}
	patch := client.MergeFrom(greeting.DeepCopyObject().(*Greeting))
	greeting.Status.ObservedGeneration = greeting.Generation
	return ctrl.Result{}, client.IgnoreNotFound(r.Status().Patch(ctx, greeting, patch))
}

type webhooks struct{}

func (webhooks) Default(_ context.Context, greeting *Greeting) error {
	if greeting.Spec.To == "" {
		greeting.Spec.To = "world"
	}
	return nil
}

func (webhooks) ValidateCreate(_ context.Context, greeting *Greeting) (admission.Warnings, error) {
	if greeting.Spec.To == "nobody" {
		return nil, errors.New("a greeting must be to somebody")
	}
	return nil, nil
}

func (w webhooks) ValidateUpdate(ctx context.Context, _, greeting *Greeting) (admission.Warnings, error) {
	return w.ValidateCreate(ctx, greeting)
}

func (webhooks) ValidateDelete(context.Context, *Greeting) (admission.Warnings, error) {
	return nil, nil
}
