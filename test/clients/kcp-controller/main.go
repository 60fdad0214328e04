// A controller for the export "widgets", on kcp's provider with its default options. It gives each Widget a finalizer,
// a ConfigMap and a status, in whichever tenant the Widget is.
package main

import (
	"context"
	"log"
	"os"

	"github.com/kcp-dev/multicluster-provider/apiexport"
	apis "github.com/kcp-dev/sdk/apis/apis/v1alpha1"
	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	logging "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	builder "sigs.k8s.io/multicluster-runtime/pkg/builder"
	manager "sigs.k8s.io/multicluster-runtime/pkg/manager"
	multicluster "sigs.k8s.io/multicluster-runtime/pkg/reconcile"
)

const finalizer = "example.com/widget"

func newWidget() *unstructured.Unstructured {
	widget := &unstructured.Unstructured{}
	widget.SetGroupVersionKind(schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"})
	return widget
}

// The Widget comes from the informer, so each update sends back a resourceVersion that was read across all tenants.
func settle(ctx context.Context, cache client.Reader, api client.Client, types *runtime.Scheme, request multicluster.Request) error {
	widget := newWidget()
	if err := cache.Get(ctx, request.NamespacedName, widget); err != nil {
		return client.IgnoreNotFound(err)
	}
	if widget.GetDeletionTimestamp() != nil {
		controllerutil.RemoveFinalizer(widget, finalizer)
		return client.IgnoreNotFound(api.Update(ctx, widget))
	}
	if controllerutil.AddFinalizer(widget, finalizer) {
		return api.Update(ctx, widget)
	}
	child := &core.ConfigMap{ObjectMeta: meta.ObjectMeta{Namespace: widget.GetNamespace(), Name: widget.GetName()}}
	_, err := controllerutil.CreateOrUpdate(ctx, api, child, func() error {
		child.Data = map[string]string{"tenant": string(request.ClusterName)}
		return controllerutil.SetControllerReference(widget, child, types)
	})
	if err != nil {
		return err
	}
	widget.Object["status"] = map[string]any{"tenant": string(request.ClusterName)}
	return api.Status().Update(ctx, widget)
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	logging.SetLogger(zap.New(zap.WriteTo(os.Stderr)))
	check(apis.AddToScheme(scheme.Scheme))
	server := config.GetConfigOrDie()
	provider := must(apiexport.New(server, "widgets", apiexport.Options{}))
	tenants := must(manager.New(server, provider, manager.Options{Metrics: metrics.Options{BindAddress: "0"}}))
	reconciler := func(ctx context.Context, request multicluster.Request) (reconcile.Result, error) {
		tenant, err := tenants.GetCluster(ctx, request.ClusterName)
		if err != nil {
			return reconcile.Result{}, err
		}
		return reconcile.Result{}, settle(ctx, tenant.GetCache(), tenant.GetClient(), tenant.GetScheme(), request)
	}
	check(builder.ControllerManagedBy(tenants).For(newWidget()).Owns(&core.ConfigMap{}).Complete(multicluster.Func(reconciler)))
	check(tenants.Start(signals.SetupSignalHandler()))
}
