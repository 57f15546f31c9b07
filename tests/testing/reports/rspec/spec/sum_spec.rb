class Sum; end

RSpec.describe Sum do
  describe "#add" do
    it "adds two" do
      puts "\e[32mgreen\e[0m"
    end

    xit "two" do
    end

    context "with nothing" do
      it "is zero" do
      end

      it "is written later"
    end

    [1, 2].each do |n|
      it "takes #{n} numbers" do
      end
    end
  end
end
