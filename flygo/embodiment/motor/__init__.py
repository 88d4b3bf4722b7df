"""Motor pathways: from descending input to steering, grasp and transport."""
