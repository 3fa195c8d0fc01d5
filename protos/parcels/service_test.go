package parcels

import (
	"context"
	"testing"

	"google.golang.org/protobuf/proto"

	pb "example.com/parcels/parcelspb"
)

func TestASentParcelCanBeTracked(t *testing.T) {
	service := &Service{}
	sent := &pb.Parcel{Id: "p1", Grams: 500, Labels: []string{"gift"}, Destination: &pb.Parcel_Street{Street: "Elm"}}
	if _, err := service.Send(context.Background(), sent); err != nil {
		t.Fatal(err)
	}
	tracked, err := service.Track(context.Background(), &pb.ParcelId{Id: "p1"})
	if err != nil || !proto.Equal(tracked, sent) {
		t.Fatalf("got %v, %v", tracked, err)
	}
}
