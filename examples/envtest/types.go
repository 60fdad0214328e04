package greeter

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

var GroupVersion = schema.GroupVersion{Group: "examples.edgeplane.dev", Version: "v1"}

func init() {
	scheme.Scheme.AddKnownTypes(GroupVersion, &Greeting{}, &GreetingList{})
	metav1.AddToGroupVersion(scheme.Scheme, GroupVersion)
}

// Greeting asks for a ConfigMap that greets someone.
type Greeting struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`
	Spec              GreetingSpec   `json:"spec"`
	Status            GreetingStatus `json:"status,omitzero"`
}

type GreetingSpec struct {
	To string `json:"to,omitempty"`
}

type GreetingStatus struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
}

type GreetingList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []Greeting `json:"items"`
}

func (g *Greeting) DeepCopyObject() runtime.Object {
	twin := *g
	twin.ObjectMeta = *g.ObjectMeta.DeepCopy()
	return &twin
}

func (l *GreetingList) DeepCopyObject() runtime.Object {
	twin := &GreetingList{TypeMeta: l.TypeMeta, ListMeta: *l.ListMeta.DeepCopy()}
	for _, item := range l.Items {
		twin.Items = append(twin.Items, *item.DeepCopyObject().(*Greeting))
	}
	return twin
}
